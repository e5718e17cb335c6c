"""The strongest part of the network, laid out so that every gene's name can be read."""

from typing import Any

import numpy as np
import pandas as pd

MIN_EDGES, MAX_EDGES, MAX_GENES = 20, 70, 50
MAX_LETTERS = 20
LETTER_WIDTH, NODE_HEIGHT, NODE_PADDING = 8.0, 22.0, 16.0
CLEARANCE = np.array([24.0, 22.0])  # between two names
EDGE_LENGTH = 68.0
PAGE_WIDTH = 1000.0
ROUNDS = 120
BENDS = np.array([0, 12, -12, 24, -24, 40, -40, 60, -60, 85, -85])  # the gentlest first
ARROW_SAMPLES = np.linspace(0, 1, 40)[:, None, None]


def draw_network(rows: pd.DataFrame, labels: pd.Index) -> dict[str, Any] | None:
    edges = _strongest(rows)
    if edges.empty:
        return None
    numbers, genes = pd.factorize(edges[["regulator", "target"]].to_numpy().ravel())
    ends = numbers.reshape(-1, 2)
    names = list(labels[genes])
    texts = [name if len(name) <= MAX_LETTERS else f"{name[: MAX_LETTERS - 1]}…" for name in names]
    sizes = np.array([[max(len(text), 2) * LETTER_WIDTH + NODE_PADDING, NODE_HEIGHT] for text in texts])
    centres, extent = _layout(ends, sizes)
    mutual = {(first, second) for second, first in ends.tolist()}
    nodes = [
        {
            "name": name,
            "text": text,
            "centre": centre.round(1),
            "size": size,
            "regulates": index in ends[:, 0],
        }
        for index, (name, text, centre, size) in enumerate(zip(names, texts, centres, sizes, strict=True))
    ]
    arrows = [
        {
            "path": _arrow(pair, centres, sizes, has_reverse=tuple(pair) in mutual),
            "ends": [names[end] for end in pair],
            "sign": sign,
            "significant": significant,
        }
        for pair, sign, significant in zip(ends, edges["sign"], edges["significant"], strict=True)
    ]
    return {"nodes": nodes, "arrows": arrows, "extent": extent.round()}


def _strongest(rows: pd.DataFrame) -> pd.DataFrame:
    """The best edges that fit. A small network is filled up from the ranking, at most an edge a gene."""
    genes = len(np.unique(rows[["regulator", "target"]]))
    wanted = min(max(rows["significant"].sum(), min(MIN_EDGES, genes)), MAX_EDGES)
    edges = rows.sort_values("significant", ascending=False, kind="stable").head(wanted)
    numbers, _ = pd.factorize(edges[["regulator", "target"]].to_numpy().ravel())
    return edges[np.maximum.accumulate(numbers)[1::2] < MAX_GENES]


def _layout(ends: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each connected group on its own, and then the groups in centred rows, tallest first."""
    steps = _path_lengths(ends, len(sizes))
    leader = np.isfinite(steps).argmax(axis=1)
    groups = [np.flatnonzero(leader == first) for first in np.unique(leader)]
    centres, boxes = np.zeros_like(sizes), []
    for group in groups:
        places = _spread(steps[np.ix_(group, group)], sizes[group])
        margin = sizes[group] / 2 + CLEARANCE / 1.5
        centres[group] = places - (places - margin).min(axis=0)
        boxes.append((centres[group] + margin).max(axis=0))
    width = max(PAGE_WIDTH, *(box[0] for box in boxes))
    shelves: list[list[int]] = []
    for index in sorted(range(len(groups)), key=lambda index: -boxes[index][1]):
        fitting = (row for row in shelves if sum(boxes[other][0] for other in [*row, index]) <= width)
        shelf = next(fitting, None)
        if shelf is None:
            shelves.append([index])
        else:
            shelf.append(index)
    top = 0.0
    for shelf in shelves:
        height = boxes[shelf[0]][1]
        left = gap = (width - sum(boxes[index][0] for index in shelf)) / (len(shelf) + 1)
        for index in shelf:
            centres[groups[index]] += [left, top + (height - boxes[index][1]) / 2]
            left += boxes[index][0] + gap
        top += height
    return centres, np.array([width, top])


def _path_lengths(ends: np.ndarray, count: int) -> np.ndarray:
    steps = np.full((count, count), np.inf)
    crowd = np.bincount(ends.ravel())[ends].max(axis=1)  # a hub needs longer spokes
    steps[ends[:, 0], ends[:, 1]] = steps[ends[:, 1], ends[:, 0]] = np.maximum(1, np.sqrt(crowd / 6))
    np.fill_diagonal(steps, 0)
    for via in range(count):
        steps = np.minimum(steps, steps[:, via, None] + steps[via])
    return steps


def _spread(steps: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Places whose distances follow the path lengths (stress majorisation), with no names overlapping."""
    squared = steps**2
    _, axes = np.linalg.eigh(squared - squared.mean(axis=0) - squared.mean(axis=1)[:, None] + squared.mean())
    places = axes[:, :2] * steps.max() + np.random.default_rng(0).normal(0, 0.05, (len(steps), 2))
    weight = np.divide(1, squared, out=np.zeros_like(steps), where=steps > 0)
    solve = np.linalg.pinv(np.diag(weight.sum(axis=1)) - weight)
    for _ in range(ROUNDS):
        apart = places[:, None] - places
        pull = weight * steps / np.linalg.norm(apart, axis=2).clip(min=1e-9)
        places = solve @ (pull[:, :, None] * apart).sum(axis=1)
    places = places @ np.linalg.svd(places)[2].T  # the long way across the page
    places *= [EDGE_LENGTH * 0.8 + sizes[:, 0].mean(), EDGE_LENGTH * 0.95]
    needed = (sizes[:, None] + sizes) / 2 + CLEARANCE
    for _ in range(ROUNDS):
        apart = (places[:, None] - places) / needed
        overlap = (1 - np.abs(apart).max(axis=2, keepdims=True)).clip(min=0)
        places += (
            overlap * apart / np.linalg.norm(apart, axis=2, keepdims=True).clip(min=1e-9) * needed
        ).sum(axis=1) / 2
    return places


def _arrow(pair: np.ndarray, centres: np.ndarray, sizes: np.ndarray, has_reverse: bool) -> str:
    """From the rim of one name to the rim of another, bent to pass other names and to clear its reverse."""
    first, second = centres[pair]
    sideways = (second - first)[::-1] * [-1, 1] / np.linalg.norm(second - first)
    controls = (first + second) / 2 + (BENDS[BENDS > 12] if has_reverse else BENDS)[:, None] * sideways
    t = ARROW_SAMPLES
    curves = (1 - t) ** 2 * first + 2 * t * (1 - t) * controls + t**2 * second
    others = np.setdiff1d(np.arange(len(centres)), pair)
    hidden = (np.abs(curves[:, :, None] - centres[others]) < sizes[others] / 2 + 3).all(axis=3)
    control = controls[hidden.sum(axis=(0, 2)).argmin()]
    outward = control - centres[pair]
    reach = 1 / np.abs(outward / (sizes[pair] / 2 + [[0], [4]])).max(axis=1, keepdims=True)
    start, end = centres[pair] + outward * reach.clip(max=0.95)
    return "M{:.1f},{:.1f} Q{:.1f},{:.1f} {:.1f},{:.1f}".format(*start, *control, *end)
