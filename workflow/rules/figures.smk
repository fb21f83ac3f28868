rule plot_figure:
    input:
        runs=plan.figure_runs,
        code=source_files("pac.jobs.plot_figure"),
        style=HERE / "pac/plots/matplotlibrc",
    output:
        multiext(f"{plan.figures}{{tree}}{{figure}}", ".pdf", ".png", ".csv"),
    log:
        f"{plan.logs}{{tree}}{{figure}}.log",
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
        settings=plan.figure_settings,
    shell:
        "{params.python:q} -m pac.jobs.plot_figure {input.runs:q} {output:q} {params.settings:q} 2> {log:q}"
