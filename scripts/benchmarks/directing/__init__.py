"""How exactly takes follow their directing: `python -m scripts.benchmarks.directing ../shared/judge`."""
