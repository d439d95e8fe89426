import './first-run.css';
import { Check } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { Button } from '../../components/button';
import { Inline } from '../../components/text';
import logo from '../../logo.svg';
import { FolderStep } from './folder';
import { ModelStep } from './model';
import { TaskStep } from './task';
import type { ModelChoice, Setup } from './types';

const STEPS = [
  {
    name: 'Model',
    title: 'Choose a model',
    hint: 'Any model that can call tools will do. To change it later, run `npx super-agent init`.',
  },
  { name: 'Folder', title: 'Pick a folder to work on', hint: 'It is on the machine where Super-agent runs.' },
  { name: 'First task', title: 'Send a first task', hint: 'Say it as you would to a colleague.' },
] as const;

export function Steps({ setup, onLeave }: { setup: Setup; onLeave: () => void }) {
  const [step, setStep] = useState<0 | 1 | 2>(0);
  const [model, setModel] = useState<ModelChoice>();
  const [folder, setFolder] = useState<string>();
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus(), [step]);

  return (
    <main className="first-run">
      <title>Set up · Super-agent</title>
      <header className="row">
        <img src={logo} alt="" width={24} height={24} />
        <strong className="grow">Set up Super-agent</strong>
        <Button kind="quiet" onClick={onLeave}>
          {step === 2 ? 'Go to the dashboard' : 'Look around first'}
        </Button>
      </header>
      <ol className="first-run-steps" aria-label="Steps">
        {STEPS.map(({ name }, index) => (
          <li key={name} aria-current={index === step ? 'step' : undefined} data-done={index < step}>
            {name}
            {index < step && <Check aria-label="done" role="img" />}
          </li>
        ))}
      </ol>
      <div>
        <h1 ref={heading} tabIndex={-1}>
          {STEPS[step].title}
        </h1>
        <p className="muted">
          <Inline text={STEPS[step].hint} />
        </p>
      </div>
      {/* Kept, so that going back finds it as it was left. */}
      {step < 2 && (
        <div hidden={step !== 0}>
          <ModelStep
            providers={setup.providers}
            onChosen={(choice) => {
              setModel(choice);
              setStep(1);
            }}
          />
        </div>
      )}
      {step === 1 && model && (
        <FolderStep
          model={model}
          present={setup.workspaces}
          onBack={() => setStep(0)}
          onSaved={(path) => {
            setModel(undefined);
            setFolder(path ?? setup.workspaces[0]);
            setStep(2);
          }}
        />
      )}
      {step === 2 && <TaskStep folder={folder} onSent={onLeave} />}
    </main>
  );
}
