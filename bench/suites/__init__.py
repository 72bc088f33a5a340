"""One module for each suite, found by its file name.

A suite defines `run(options: Options) -> str`, which returns its section of the report in
Markdown and raises `BenchmarkError` if a command fails or two answers differ. It runs its peers as
child processes and never imports NumPy, for the reason that `measure.run_json` gives.
"""
