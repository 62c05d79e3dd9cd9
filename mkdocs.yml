site_name: rlike
theme: readthedocs
nav:
  - index.md
  - coming-from-r.md
  - Topics:
      - random.md
      - data.md
      - formulas.md
      - linear-models.md
      - knn.md
      - subsets.md
      - glmnet.md
      - python.md
      - dask.md
  - differences.md
  - parity.md
  - performance.md
  - limits.md
  - reference.md
  - contributing.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
