import type { LucideIcon } from "lucide-react";
import { type ReactNode, type SubmitEvent, useId, useState } from "react";

import { errorMessage } from "../api/client";
import { Dialog } from "./Dialog";
import { FormValues } from "./Field";
import { Notice } from "./Notice";
import { useAction } from "./useAction";

interface ButtonProps {
  label: string;
  icon?: LucideIcon;
  look?: "primary" | "danger";
}

interface ActionProps<T> extends ButtonProps {
  run: () => Promise<T>;
  /** What to tell of the result, if the page will not show it. */
  outcome?: (result: T) => ReactNode;
}

/** A button that acts at once. If that fails, a dialog says why. */
export function Action<T>({ run, outcome, ...button }: ActionProps<T>) {
  const { start, isPending, error, result, reset } = useAction(run);
  const report = error ? <Notice>{errorMessage(error)}</Notice> : result && outcome?.(result);
  return (
    <>
      <Button {...button} isBusy={isPending} onClick={() => start(undefined)} />
      {report && (
        <Dialog title={button.label} closeLabel="Close" onClose={reset}>
          {report}
        </Dialog>
      )}
    </>
  );
}

interface FormProps<T> {
  title: string;
  /** The label of the button that sends the form. */
  verb: string;
  isDangerous?: boolean;
  run: (values: FormValues) => Promise<T>;
  /** What takes the form's place afterwards. Without it, the dialog closes. */
  outcome?: (result: T) => ReactNode;
  onDone?: (result: T) => void;
  children: ReactNode;
}

/** A button that asks first, in a dialog. */
export function FormAction<T>({ label, icon, look, ...form }: ButtonProps & FormProps<T>) {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <Button label={label} icon={icon} look={look} onClick={() => setIsOpen(true)} />
      {isOpen && (
        <FormDialog isDangerous={look === "danger"} {...form} onClose={() => setIsOpen(false)} />
      )}
    </>
  );
}

/** A form in a dialog. A failure is shown under it, and what was typed stays. */
export function FormDialog<T>(props: FormProps<T> & { onClose: () => void }) {
  const { title, verb, isDangerous, run, outcome, onDone, onClose, children } = props;
  const form = useId();
  const action = useAction(run, (result) => {
    if (!outcome) onClose();
    onDone?.(result);
  });

  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    action.start(new FormValues(event.currentTarget));
  }

  if (outcome && action.result !== undefined) {
    return (
      <Dialog key="outcome" title={title} closeLabel="Done" onClose={onClose}>
        {outcome(action.result)}
      </Dialog>
    );
  }
  return (
    <Dialog
      title={title}
      onClose={onClose}
      actions={
        <button
          className={`button primary ${isDangerous ? "danger" : ""}`}
          form={form}
          aria-disabled={action.isPending}
        >
          {verb}
        </button>
      }
    >
      <form id={form} className="form" onSubmit={submit}>
        {children}
      </form>
      {action.error && <Notice>{errorMessage(action.error)}</Notice>}
    </Dialog>
  );
}

// A busy button is not `disabled`, which would take the keyboard's focus away.
function Button(props: ButtonProps & { isBusy?: boolean; onClick: () => void }) {
  const { label, icon: Icon, look = "", isBusy, onClick } = props;
  return (
    <button className={`button ${look}`} aria-disabled={isBusy} onClick={onClick}>
      {Icon && <Icon />}
      {label}
    </button>
  );
}
