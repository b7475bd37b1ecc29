"""Why a trip was made: hierarchies of automata, learnt from trips written as geohash strings."""
