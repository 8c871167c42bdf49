"""One module a subject. Each has ``cases()``, which yields `bench.harness.Case` objects."""
