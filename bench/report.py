"""Results, each beside its target, as rows of a Markdown table."""

from collections.abc import Sequence

from load import Speed


def heading(title: str) -> None:
    columns(title, ["Result", "Target"])


def columns(title: str, names: Sequence[str]) -> None:
    print()
    row(title, *names)
    print("|---" * (len(names) + 1) + "|", flush=True)


def rate(name: str, speed: Speed) -> None:
    row(name, described(speed), "")


def ratio(name: str, speed: Speed, peer: Speed, least: float | None = None) -> None:
    times = speed.per_second / peer.per_second
    row(name, f"{described(speed)}; **{times:.2f}×**", "" if least is None else judged(f"{least:g}×", times >= least))


def latency(name: str, speed: Speed, most: float | None = None) -> None:
    result = f"p99 {speed.p99_ms:.2f} ms, mean {1000 / speed.per_second:.2f} ms"
    row(name, result, "" if most is None else judged(f"p99 under {most:g} ms", speed.p99_ms < most))


def figure(name: str, value: float, unit: str, most: float | None = None) -> None:
    number = f"{value:.3g}" if value < 999 else f"{value:,.0f}"
    row(name, f"{number} {unit}", "" if most is None else judged(f"under {most:g} {unit}", value < most))


def described(speed: Speed) -> str:
    cpu = f", {speed.cpu_us:.0f} µs of processor time each" if speed.cpu_us else ""
    return f"{rounded(speed)}/s, p99 {speed.p99_ms:.1f} ms{cpu}"


def rounded(speed: Speed) -> str:
    return f"{round(speed.per_second, -2 if speed.per_second >= 1000 else 0):,.0f}"


def judged(target: str, is_met: bool) -> str:
    return target if is_met else f"{target}: **missed**"


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
