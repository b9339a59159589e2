"""The report's size, the time to generate it, and its load time in Chromium."""

import json
import shutil
import time
from pathlib import Path
from statistics import median

from harness import ISODELTA, Workspace, build_compare_command, create_parser
from playwright.sync_api import Browser, sync_playwright
from tables import print_markdown
from timing import Command, measure_command

WAIT_FOR_PAINT = "() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))"


def measure_load_time(browser: Browser, report: Path) -> float:
    """Returns the seconds from navigation to the first paint of the complete overview, with an empty cache."""
    with browser.new_page(viewport={"width": 1280, "height": 800}) as page:
        start = time.perf_counter()
        page.goto(report.as_uri())
        page.wait_for_selector("main[data-shown]")
        page.evaluate(WAIT_FOR_PAINT)
        return time.perf_counter() - start


def build_commands(workspace: Workspace, output: Path) -> dict[str, Command]:
    full, cohort = (workspace.simulate_experiment(scenario, 1) for scenario in ["dirichlet6", "cohort"])
    dataset, gtf = workspace.get_dataset("macrophage"), workspace.get_dataset("human_grch37") / "annotation_all.gtf.gz"
    gtf_experiment = workspace.work_directory / "spliced"
    if not (gtf_experiment / "truth_genes.tsv").exists():
        source: Command = ["--counts", dataset / "counts.tsv.gz", "--annotation", gtf]
        options = ["--scenario", "inverted", "--replicates", "6", "-q"]
        measure_command([ISODELTA, "simulate", "counts", *source, *options, "-o", gtf_experiment])
    compare: Command = [ISODELTA, "compare", "-q", "-o", output]
    tables: Command = ["--counts", dataset / "counts.tsv.gz", "--lengths", dataset / "efflen.tsv.gz"]
    model: Command = ["--annotation", dataset / "tx2gene.tsv.gz", "--design", "~ donor + condition"]
    macrophage: Command = [*compare, dataset / "samples.tsv", *tables, *model]
    contrasts = [f"--contrast={level}-vs-naive" for level in ["IFNg", "SL1344", "IFNg_SL1344"]]
    return {
        "full": build_compare_command(full, output),
        "gtf": [*compare, gtf_experiment / "samples.tsv", "--annotation", gtf],
        "macrophage": macrophage,
        "contrasts": [*macrophage, *contrasts],
        "cohort": build_compare_command(cohort, output),
    }


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--cases", nargs="+", help="a subset of full, gtf, macrophage, contrasts and cohort")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    workspace = Workspace.from_args(args)
    output = workspace.work_directory / "timed"
    commands = build_commands(workspace, output)

    def measure_case(name: str) -> list[str]:
        run_times, report_times = [], []
        for _ in range(args.rounds):
            run_times.append(measure_command(commands[name]).seconds)
            report_times.append(json.loads((output / "run.json").read_text())["timings"]["report"])
        report = output / "report.html"
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            load_times = [measure_load_time(browser, report) for _ in range(args.rounds)]
        medians = [f"{median(times):.2f}" for times in [run_times, report_times, load_times]]
        return [name, f"{report.stat().st_size / 1e6:.1f}", *medians]

    header = ["Case", "MB", "Run, s", "Of it the report, s", "Opening, s"]
    print_markdown(header, map(measure_case, args.cases or commands))


if __name__ == "__main__":
    main()
