import "./Shell.css";

import { Menu, Search } from "lucide-react";
import { useRef, useState } from "react";

import type { Session } from "../api/types";
import { Account } from "./Account";
import { CommandPalette } from "./CommandPalette";
import { ConnectionBadge, ConnectionBanner } from "./Connection";
import { CurrentPage } from "./CurrentPage";
import { Navigation } from "./Navigation";
import { ThemeButton } from "./ThemeButton";
import { useShortcuts } from "./useShortcuts";

interface Props {
  session: Session;
  onSignIn: () => void;
}

/** What surrounds every page: navigation, the state of the connection, and who is signed in. */
export function Shell({ session, onSignIn }: Props) {
  const [isMenuOpen, setIsMenuOpen] = useState(false);
  const [isPaletteOpen, setIsPaletteOpen] = useState(false);
  const content = useRef<HTMLDivElement>(null);
  useShortcuts(() => setIsPaletteOpen(!isPaletteOpen));

  return (
    <div className="shell">
      <header className="sidebar" data-open={isMenuOpen}>
        <button className="button skip" onClick={() => content.current?.focus()}>
          Skip to the page
        </button>
        <span className="brand" title={`Fleetbook ${session.version}`}>
          <img src="/favicon.svg" alt="" width={22} height={22} />
          <span>Fleetbook</span>
        </span>
        <ConnectionBadge />
        <button
          className="go-to"
          aria-label="Go to"
          aria-keyshortcuts="Control+K Meta+K"
          onClick={() => setIsPaletteOpen(true)}
        >
          <Search />
          <span>Go to</span>
          <kbd aria-hidden>{navigator.userAgent.includes("Mac") ? "⌘K" : "Ctrl K"}</kbd>
        </button>
        <button
          className="icon-button menu-button"
          aria-label="Menu"
          aria-expanded={isMenuOpen}
          onClick={() => setIsMenuOpen(!isMenuOpen)}
        >
          <Menu />
        </button>
        <Navigation onChoose={() => setIsMenuOpen(false)} />
        <div className="sidebar-foot">
          <Account session={session} onSignIn={onSignIn} />
          <ThemeButton />
        </div>
        <ConnectionBanner />
      </header>
      <div ref={content} className="shell-content" tabIndex={-1}>
        <CurrentPage />
      </div>
      {isPaletteOpen && <CommandPalette onClose={() => setIsPaletteOpen(false)} />}
    </div>
  );
}
