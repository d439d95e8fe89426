# On a processor a model is silent for minutes while it reads a prompt, and a small one may write without end.
models: { idleTimeout: 20m, maxOutput: 256 }
