STYLE = HERE / "pac/plots/matplotlibrc"


def figure_files(name, *ends, caption, category, label):
    """A figure's outputs, each with its place in the report."""

    def output(end):
        path, text = f"{plan.figures}{{tree}}{name}.{end}", f"../report/{caption}.rst"
        labels = {"figure": label, "format": end}
        return report(path, caption=text, category=category, labels=labels)

    return [output(end) for end in ends]


rule plot_figure:
    input:
        runs=plan.figure_runs,
        code=source_files("pac.jobs.plot_figure"),
        style=STYLE,
    output:
        figure_files(
            "{figure}",
            "pdf",
            "png",
            "csv",
            caption="figure",
            category="Results",
            label=settings.label,
        ),
    log:
        f"{plan.logs}{{tree}}{{figure}}.log",
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
        settings=settings.figure,
        caption=settings.caption,
    shell:
        "{params.python:q} -m pac.jobs.plot_figure {input.runs:q} {output:q} {params.settings:q} 2> {log:q}"


rule plot_sheet:
    input:
        runs=plan.sheet_runs,
        code=source_files("pac.jobs.plot_sheet"),
        style=STYLE,
    output:
        figure_files("{sheet}", "pdf", "png", caption="sheet", category="Sheets", label="{sheet}"),
    log:
        f"{plan.logs}{{tree}}{{sheet}}.log",
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
        settings=settings.sheet,
    shell:
        "{params.python:q} -m pac.jobs.plot_sheet {output:q} {params.settings:q} {input.runs:q} 2> {log:q}"


rule plot_examples:
    input:
        code=source_files("pac.jobs.plot_examples"),
        style=STYLE,
    output:
        [
            figure_files(name, "pdf", "png", caption=name, category="Method", label=name)
            for name in EXAMPLES
        ],
    log:
        f"{plan.logs}{{tree}}examples.log",
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m pac.jobs.plot_examples {output:q} 2> {log:q}"
