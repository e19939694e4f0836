"""Fits each model that the dumps have cases for, and validates it by leaving projects out."""
import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from models import Floats, Queries, fit_product, fit_sum, product_scores

Json = dict[str, Any]
Weights = dict[str, float]
WEIGHTS_FILE = Path(__file__).parents[3] / "gateway/code/src/tools/find/weights.json"
FOLDS = 7
MIN_CASES = 50

# Labelled answers are nearly always source code, so the data cannot say how far below it the other
# kinds of file belong. These priors keep them within reach of a query that matches them far better.
KIND_FACTORS = {"documentation": 0.65, "an example": 0.5, "a test": 0.4, "vendored": 0.35, "generated": 0.35,
                "about earlier versions": 0.7, "only declarations": 0.7}
# The labelled questions quote no error messages either.
MESSAGE_FACTORS = {"has a string that the query repeats": 4.0, "quotes the query": 1.5}
REPORT_KINDS = [*KIND_FACTORS, "not code", "a test in a source file"]


@dataclass
class Case:
    """The candidates of one query for one model."""

    task: str
    project: str
    values: Floats
    is_right: list[bool]
    paths: list[str]


def is_right(case: Json, hit: Json) -> bool:
    ranges = case["relevant"].get(hit["path"])
    first, last = hit["lines"]
    return ranges is not None and (not ranges or any(first <= end and last >= start for start, end in ranges))


def signals_of(hit: Json, model: str) -> Weights:
    signals: Weights = defaultdict(float)
    for own_model, name, value, _ in hit["signals"]:
        if own_model == model:
            signals[name] += value
    return signals


def candidates_of(case: Json, model: str) -> list[list[tuple[Json, bool]]]:
    """Returns the lists among which a model chooses for one query, with whether each choice is right."""
    hits = [hit for hit in case["hits"] if signals_of(hit, model)]
    if model == "report_file":
        return [[(hit, path in case["relevant"]) for path, hit in {hit["path"]: hit for hit in hits}.items()]]
    if model == "report_passage":
        by_file = [[(hit, is_right(case, hit)) for hit in hits if hit["path"] == path] for path in case["relevant"]]
        return sorted(by_file, key=len)[-2:]
    return [[(hit, is_right(case, hit)) for hit in hits]]


class Model:
    """The cases of one model, and the way in which it is fitted and scored."""

    def __init__(self, name: str, dumped: list[Json]) -> None:
        self.name = name
        factors = {signal[1]: signal[3] for case in dumped for hit in case["hits"] for signal in hit["signals"] if signal[0] == name}
        if name == "question":
            factors |= dict.fromkeys(KIND_FACTORS | MESSAGE_FACTORS, True)
        if name == "report_file":
            factors |= dict.fromkeys(KIND_FACTORS, False)
        self.signals = sorted(factors)
        self.is_factor = np.array([factors[signal] for signal in self.signals], dtype=bool)
        self.cases = []
        for case in dumped:
            for choices in filter(None, candidates_of(case, name)):
                rows = [signals_of(hit, name) for hit, _ in choices]
                values = np.array([[row.get(signal, 0.0) for signal in self.signals] for row in rows])
                paths = [hit["path"] for hit, _ in choices]
                self.cases.append(Case(case["task"], case["project"], values, [right for _, right in choices], paths))

    def fit(self, cases: list[Case], without: str = "") -> Floats:
        cases = [case for case in cases if any(case.is_right)]
        # A project with many cases counts for more than a small one, but not in proportion.
        sizes = Counter((case.task, case.project) for case in cases)
        importance = np.array([sizes[case.task, case.project] ** -0.5 for case in cases])
        is_used = np.array([signal != without for signal in self.signals])
        queries = Queries(np.vstack([case.values for case in cases]) * is_used, np.concatenate([case.is_right for case in cases]),
                          np.cumsum([0] + [len(case.values) for case in cases[:-1]]), importance / importance.mean())
        if self.name != "question":
            prior = np.array([-2.0 * (signal in REPORT_KINDS) for signal in self.signals])
            return fit_sum(queries, prior, 2.0) * is_used
        fixed = KIND_FACTORS | MESSAGE_FACTORS
        prior = np.array([fixed.get(signal, 1.0 if factor else 0.7) for signal, factor in zip(self.signals, self.is_factor, strict=True)])
        stiffness = np.array([1e5 if signal in fixed else 4.0 for signal in self.signals])
        return np.where(is_used, fit_product(queries, prior, self.is_factor, stiffness), np.where(self.is_factor, 1.0, 1e-9))

    def rank(self, case: Case, weights: Floats) -> float:
        """Returns the rank of the first right candidate."""
        scores = product_scores(case.values, weights, self.is_factor) if self.name == "question" else case.values @ weights
        return next((rank for rank, row in enumerate(np.argsort(-scores), 1) if case.is_right[row]), np.inf)

    def ranks_left_out(self, without: str = "") -> list[float]:
        """Ranks each case with weights that were fitted without its project."""
        by_size = Counter(case.project for case in self.cases).most_common()
        fold_of = {project: position % FOLDS for position, (project, _) in enumerate(by_size)}
        weights = {fold: self.fit([case for case in self.cases if fold_of[case.project] != fold], without) for fold in set(fold_of.values())}
        return [self.rank(case, weights[fold_of[case.project]]) for case in self.cases]

    def summary(self, ranks: list[float]) -> str:
        by_task = defaultdict(list)
        for case, rank in zip(self.cases, ranks, strict=True):
            by_task[case.task].append(rank)
        return "; ".join(f"{task} @1 {mean(rank <= 1 for rank in ranks):.3f} @5 {mean(rank <= 5 for rank in ranks):.3f} "
                         f"MRR {mean(1 / rank for rank in ranks):.3f}" for task, ranks in by_task.items())


def run(dump_files: list[Path], write: bool, ablate: bool) -> None:
    dumped = [json.loads(line) | {"task": file.stem} for file in dump_files for line in file.read_text().splitlines()]
    all_weights = json.loads(WEIGHTS_FILE.read_text())
    for name in all_weights:
        model = Model(name, dumped)
        if len(model.cases) < MIN_CASES:
            continue
        weights = model.fit(model.cases)
        all_weights[name] = {signal: round(float(weight), 3) for signal, weight in zip(model.signals, weights, strict=True)}
        print(f"{name}\n  fitted    {model.summary([model.rank(case, weights) for case in model.cases])}")
        if len({case.project for case in model.cases}) > 1:
            left_out = model.ranks_left_out()
            print(f"  left out  {model.summary(left_out)}")
            for signal in model.signals if ablate else []:
                gain = mean(1 / rank for rank in left_out) - mean(1 / rank for rank in model.ranks_left_out(signal))
                print(f"  {gain:+.4f} MRR  {all_weights[name][signal]:6.2f}  {signal}")
    if write:
        WEIGHTS_FILE.write_text(json.dumps(all_weights, indent=2) + "\n")
