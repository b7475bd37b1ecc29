name: wander
channels:
  - conda-forge
dependencies:
  - qgis =3.44
  - sqlite >=3.51 # Older ones satisfy the solver, and QGIS then fails to import.
  - python =3.12
  - numpy
  - gdal
  - shapely >=2
  - scipy
  - matplotlib-base
  - pip
  - pip:
      - haversine==2.9.0
      - pytest
      - pytest-qgis
      - hypothesis
      - statsmodels # This and the next three are oracles for tests.
      - traj-dist-rs
      - aalpy
      - pygeohash
      - distributed # For the test of the Dask recipe.
      - ruff==0.17.8
      - mypy==2.5.0
