"""Figures, each beside its bar. Text is printed as it comes, and JSON at the end."""
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any


def percentile(values: Sequence[float], rank: int) -> float | None:
    """By nearest rank, so it is always a value that was measured."""
    return sorted(values)[math.ceil(len(values) * rank / 100) - 1] if values else None


def ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


def shown(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


class Report:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.parts: dict[str, dict[str, dict[str, Any]]] = {}
        self.figures: dict[str, dict[str, Any]] = {}

    def begin(self, part: str) -> None:
        self.figures = self.parts.setdefault(part, {})
        self._print(part)

    def add(self, name: str, value: float | None, unit: str = "", *, at_most: float | None = None,
            at_least: float | None = None, note: str = "", details: Mapping[str, float | None] | None = None,
            **named: float | None) -> None:
        """None stands for what could not be measured, and `note` says why. The rest are further numbers."""
        details = {**named, **(details or {})}
        figure: dict[str, Any] = {"value": value, "unit": unit, **details}
        bar = ""
        if at_most is not None:
            figure |= {"at_most": at_most, "holds": None if value is None else value <= at_most}
            bar = f"<= {shown(at_most)}"
        elif at_least is not None:
            figure |= {"at_least": at_least, "holds": None if value is None else value >= at_least}
            bar = f">= {shown(at_least)}"
        self.figures[name] = figure | ({"note": note} if note else {})
        verdict = {True: "ok", False: "MISS", None: ""}[figure.get("holds")]
        remarks = [f"{key}={shown(detail)}" for key, detail in details.items() if detail is not None]
        unit = "" if value is None else unit
        self._print(f"  {name:<38}{shown(value):>9} {unit:<11}{bar:<10}{verdict:<5}{' '.join([*remarks, note])}")

    def finish(self) -> None:
        if self.as_json:
            print(json.dumps(self.parts, indent=1))

    def _print(self, line: str) -> None:
        if not self.as_json:
            print(line.rstrip(), flush=True)
