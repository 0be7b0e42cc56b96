import "./CommandPalette.css";

import { Command } from "cmdk";
import { Bot, Keyboard, type LucideIcon, Plus, Search, SunMoon } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";

import { useFleet } from "../live/LiveFleetProvider";
import { STATUS_LABELS } from "../live/status";
import { type Ability, useMay } from "../session/roles";
import { addressOf, itemPath, navigate } from "../ui/address";
import { hasLetterKeys, toggleLetterKeys } from "../ui/keyboard";
import { usePages } from "./pages";
import { setTheme, THEMES } from "./theme";

const MOST_AGENTS = 8;
const PROMPT = "A page, an agent or a command";

const CREATIONS: { label: string; address: string; needs: Ability }[] = [
  { label: "Register an agent", address: "/agents?new=agent", needs: "manage" },
  { label: "Start a mission", address: "/missions?new=mission", needs: "administer" },
  { label: "Draw a flow", address: "/canvas", needs: "administer" },
];

interface Choice {
  id: string;
  label: string;
  icon: LucideIcon;
  hint?: string;
  run: () => void;
}

/** Every page, agent and way to begin something, by a few letters of its name. */
export function CommandPalette({ onClose }: { onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const groups = Object.entries(useChoices(text.trim())).filter(([, found]) => found.length > 0);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    input.current?.focus();
  }, []);

  function choose({ run }: Choice) {
    dialog.current?.close();
    run();
  }

  return (
    <dialog
      ref={dialog}
      className="command-palette"
      aria-label="Go to"
      closedby="any"
      onClose={onClose}
    >
      <Command label={PROMPT} shouldFilter={false} vimBindings={false} loop>
        <Command.Input ref={input} placeholder={PROMPT} value={text} onValueChange={setText} />
        <Command.List>
          {groups.map(([heading, choices]) => (
            <Command.Group key={heading} heading={heading}>
              {choices.map((choice) => (
                <Command.Item key={choice.id} value={choice.id} onSelect={() => choose(choice)}>
                  <choice.icon />
                  <span className="truncate">{choice.label}</span>{" "}
                  <span className="muted">{choice.hint}</span>
                </Command.Item>
              ))}
            </Command.Group>
          ))}
        </Command.List>
      </Command>
    </dialog>
  );
}

function useChoices(text: string): Record<string, Choice[]> {
  const may = useMay();
  const entries = useFleet(({ entries }) => entries) ?? [];
  const words = text.toLowerCase().split(/\s+/);
  const fits = (name: string) => words.every((word) => name.toLowerCase().includes(word));
  const link = (label: string, icon: LucideIcon, address: string, hint?: string): Choice => {
    return { id: address, label, icon, hint, run: () => navigate(address) };
  };

  const pages = usePages().map(({ page, label, icon, letter }) =>
    link(label, icon, `/${page}`, `g ${letter}`),
  );
  const creations = CREATIONS.filter(({ needs }) => may(needs)).map(({ label, address }) =>
    link(label, Plus, address),
  );
  const themes = THEMES.map((theme) => {
    return {
      id: theme,
      label: `Use the ${theme} theme`,
      icon: SunMoon,
      run: () => setTheme(theme),
    };
  });
  const label = `Turn ${hasLetterKeys ? "off" : "on"} single-key shortcuts`;
  const keys = { id: "keys", label, icon: Keyboard, run: toggleLetterKeys };
  const agents = entries
    .filter(({ agent }) => text && fits(`${agent.name} ${agent.id}`))
    .slice(0, MOST_AGENTS)
    .map(({ agent, status }) =>
      link(agent.name, Bot, itemPath("agents", agent.id), STATUS_LABELS[status]),
    );
  const search = link(`Search agents for “${text}”`, Search, addressOf("/agents", { q: text }));

  return {
    Pages: pages.filter(({ label }) => fits(label)),
    Agents: agents,
    Commands: [...creations, ...themes, keys].filter(({ label }) => fits(label)),
    Search: text ? [search] : [],
  };
}
