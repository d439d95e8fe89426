# For SmolLM3-3B as a Worker. Left free, it quotes its cards in prose, which llama.cpp takes for a broken tool call.
models:
  idleTimeout: 20m
  profiles: [{ name: SmolLM3-3B, maxOutput: 384, extra: { tool_choice: required } }]
