"""DBSCAN (Ester et al. 1996), and the convex hulls of its clusters."""

from __future__ import annotations

import numpy as np
import shapely
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from ..arrays import Array, Floats, Ints, changes, offsets_from_starts
from ..tracks.space import METRES_PER_DEGREE, Space


def dbscan(space: Space, x: Floats, y: Floats, group: Ints, distance_m: float, min_points: int) -> Ints:
    """Each point's cluster, from 0, or -1 for noise. No cluster spans two groups."""
    if not len(x):
        return np.zeros(0, dtype=np.int64)
    axes = [x, y]
    if space.geographic:
        longitude, latitude, radius_m = np.radians(x), np.radians(y), np.degrees(METRES_PER_DEGREE)
        ring_m = radius_m * np.cos(latitude)
        axes = [ring_m * np.cos(longitude), ring_m * np.sin(longitude), radius_m * np.sin(latitude)]
    pairs = cKDTree(np.column_stack((*axes, group * 2.0 * distance_m))).query_pairs(distance_m, output_type="ndarray")
    core = np.bincount(pairs.ravel(), minlength=len(x)) + 1 >= min_points
    links = pairs[core[pairs].all(axis=1)]
    _, component = connected_components(coo_matrix((np.ones(len(links)), links.T), (len(x), len(x))), directed=False)
    cluster = np.full(len(x), -1)
    cluster[core] = np.unique(component[core], return_inverse=True)[1]
    for border, inner in (pairs.T, pairs.T[::-1]):
        reached = ~core[border] & core[inner]
        np.maximum.at(cluster, border[reached], cluster[inner[reached]])
    return cluster


def convex_hulls(space: Space, x: Floats, y: Floats, cluster: Ints) -> Array:
    """A shapely polygon around each cluster's points. Clusters are numbered from 0 without a hole."""
    if not len(x):
        return np.zeros(0, dtype=object)
    order = np.argsort(cluster, kind="stable")
    x = space.unwrap(x[order], offsets_from_starts(changes(cluster[order])))
    hulls: Array = shapely.convex_hull(shapely.linestrings(x, y[order], indices=cluster[order]))
    return hulls
