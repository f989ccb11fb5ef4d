"""Disjoint sets in an array of parents. The root of a set is its smallest member."""

import numpy as np

from napari_micrograph.core.kernel import inline_kernel, kernel


@inline_kernel
def find(parent: np.ndarray, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@inline_kernel
def union(parent: np.ndarray, a: int, b: int) -> None:
    root_a, root_b = find(parent, a), find(parent, b)
    parent[max(root_a, root_b)] = min(root_a, root_b)


@kernel
def number_sets(parent: np.ndarray) -> tuple[np.ndarray, int]:
    """Each node's set, numbered from 0 in the order of the roots, and the number of sets."""
    numbers, count = np.empty(len(parent), np.int64), 0
    for node in range(len(parent)):
        if parent[node] == node:
            numbers[node] = count
            count += 1
        else:
            numbers[node] = numbers[parent[node]]
    return numbers, count
