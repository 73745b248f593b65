# The hooks run the tools of the active environment, so they download nothing and match the lock file.
repos:
  - repo: local
    hooks:
      - id: ruff
        name: ruff check
        entry: ruff check --force-exclude --fix
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: system
        types_or: [python, markdown]
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: ^(pytest_compaction/|fakes/|pyproject\.toml$)
        pass_filenames: false
      - id: lint-imports
        name: lint-imports
        entry: lint-imports --no-logo
        language: system
        files: ^(pytest_compaction/|fakes/|pyproject\.toml$)
        pass_filenames: false
