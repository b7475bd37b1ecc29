"""A street network to walk on. Positions are complex numbers: metres east and north."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
import shapely
from numpy.random import Generator
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components, dijkstra

from ..arrays import Array, Ints
from ..errors import WanderError

NODE_SPACING_M = 25.0
SNAP_M = 0.5
MAX_LENGTH_M = 2_000_000
GRID_STREETS, GRID_BLOCK_M = 8, 90.0  # With 40 sensors, a person is then in range of about 2.5, as in the paper.
CANDIDATES = 4


class Streets:
    """The largest connected part of some shapely lines, joined wherever they cross."""

    def __init__(self, lines: Array) -> None:
        length_m = shapely.length(lines).sum()
        if not SNAP_M * 4 < length_m <= MAX_LENGTH_M:
            raise WanderError(
                f"STREETS has {length_m / 1000:,.0f} km of lines. It needs some, and at most "
                f"{MAX_LENGTH_M / 1000:,.0f} km: select those of one district."
            )
        pieces = shapely.segmentize(shapely.get_parts(shapely.union_all(lines, grid_size=SNAP_M)), NODE_SPACING_M)
        points, piece = shapely.get_coordinates(pieces, return_index=True)
        nodes, node = np.unique(points[:, 0] + 1j * points[:, 1], return_inverse=True)
        one, other = node[:-1][piece[1:] == piece[:-1]], node[1:][piece[1:] == piece[:-1]]
        graph = coo_matrix((np.abs(nodes[one] - nodes[other]), (one, other)), (len(nodes), len(nodes))).tocsr()
        graph = graph.maximum(graph.T)
        component = connected_components(graph)[1]
        kept = component == np.bincount(component).argmax()
        self.nodes, self.kept_share = nodes[kept], float(kept.mean())
        graph = graph[kept][:, kept]
        self._ways_to = lru_cache(maxsize=10_000_000 // len(self.nodes))(
            lambda node: dijkstra(graph, indices=node, return_predecessors=True)[1]
        )

    @classmethod
    def grid(cls, rng: Generator) -> Streets:
        steps = (np.arange(GRID_STREETS) - (GRID_STREETS - 1) / 2) * GRID_BLOCK_M
        junctions = np.stack(np.meshgrid(steps, steps), axis=-1)
        junctions += rng.uniform(-0.1, 0.1, junctions.shape) * GRID_BLOCK_M
        return cls(shapely.linestrings(np.concatenate((junctions, junctions.swapaxes(0, 1)))))

    def scattered(self, rng: Generator, count: int) -> Array:
        """Spots on the streets, spread out but not evenly: each is the loneliest of a few candidates."""
        spots = rng.choice(self.nodes, 1)
        while len(spots) < count:
            candidates = rng.choice(self.nodes, CANDIDATES)
            spots = np.append(spots, candidates[np.abs(candidates[:, None] - spots).min(axis=1).argmax()])
        return spots

    def shortest_way(self, start: int, goal: int) -> Ints:
        """The nodes after the start, up to the goal."""
        onward, way = self._ways_to(goal), [start]
        while way[-1] != goal:
            way.append(int(onward[way[-1]]))
        return np.array(way[1:])
