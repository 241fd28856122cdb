# conda env create -f environment.yml && conda activate deltapi && deltapi reproduce
name: deltapi
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - cloudpickle>=3.0
  - distributed>=2024.12
  - hypothesis>=6.100
  - ipykernel>=6.29
  - joblib>=1.5
  - jupyterlab>=4.2
  - jupytext>=1.16
  - matplotlib-base>=3.9
  - mistune>=3
  - mypy>=1.13
  - nbformat>=5.10
  - nbval>=0.11
  - numba>=0.61
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2
  - papermill>=2.6
  - pyarrow>=17
  - pytest>=8
  - python-calamine>=0.3
  - pyyaml>=6
  - ruff>=0.8
  - scikit-learn>=1.6
  - scipy>=1.13
  - tabulate>=0.9
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      - -e .
