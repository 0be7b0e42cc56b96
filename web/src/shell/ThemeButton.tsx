import { Moon, Sun, SunMoon } from "lucide-react";

import { setTheme, useTheme } from "./theme";

const STEPS = {
  system: { icon: SunMoon, next: "light" },
  light: { icon: Sun, next: "dark" },
  dark: { icon: Moon, next: "system" },
} as const;

export function ThemeButton() {
  const theme = useTheme();
  const { icon: Icon, next } = STEPS[theme];
  const label = `Theme: ${theme}`;
  return (
    <button className="icon-button" aria-label={label} title={label} onClick={() => setTheme(next)}>
      <Icon />
    </button>
  );
}
