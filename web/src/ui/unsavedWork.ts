import { useLayoutEffect } from "react";

let isAtRisk = false;

/** While `isUnsaved`, the browser asks before it leaves the page. */
export function useUnsavedWork(isUnsaved: boolean): void {
  useLayoutEffect(() => {
    if (!isUnsaved) return;
    isAtRisk = true;
    addEventListener("beforeunload", objectToLeaving);
    return () => {
      isAtRisk = false;
      removeEventListener("beforeunload", objectToLeaving);
    };
  }, [isUnsaved]);
}

/** Asks first, for an act that would drop the work without leaving the page. */
export function mayDropUnsavedWork(): boolean {
  return !isAtRisk || confirm("Your changes are not saved. Go on, and lose them?");
}

function objectToLeaving(event: BeforeUnloadEvent): void {
  if (isAtRisk) event.preventDefault();
}

/** Leaves with no warning, when there is no longer anything to save the work to. */
export function abandonWorkFor(address: string): void {
  isAtRisk = false;
  location.replace(address);
}
