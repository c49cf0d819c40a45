from .api.agents import agent_runs, attach_tests, list_agents, save_agent
from .api.agreement import agreement
from .api.baselines import accept_run, export_baseline, pin_baseline, unpin_baseline
from .api.checking import check
from .api.ci import junit, markdown
from .api.comparing import compare, trend
from .api.datasets import add_failed_rows, attach_dataset, diff_datasets, import_dataset, list_datasets
from .api.generation import generate_dataset, import_traces
from .api.judge_check import check_judge
from .api.labels import save_label
from .api.leaderboards import leaderboard, verify_models
from .api.metrics import catalog, save_preset
from .api.model_changes import model_change
from .api.plans import export_plan, set_status, sync
from .api.pruning import prune
from .api.query import query
from .api.redteam import save_breaches
from .api.reporting import write_report
from .api.rescoring import rescore
from .api.running import dry_run, export, resume, rows, run, runs, show
from .datasets.reading import read_dataset
from .schema.comparison import Comparison
from .schema.dataset import DatasetError
from .schema.errors import EvalcoreError, UsageError
from .schema.leaderboard import Leaderboard
from .schema.plan import Plan
from .schema.run import Summary

__all__ = [
    "Comparison",
    "DatasetError",
    "EvalcoreError",
    "Leaderboard",
    "Plan",
    "Summary",
    "UsageError",
    "accept_run",
    "add_failed_rows",
    "agent_runs",
    "agreement",
    "attach_dataset",
    "attach_tests",
    "catalog",
    "check",
    "check_judge",
    "compare",
    "diff_datasets",
    "dry_run",
    "export",
    "export_baseline",
    "export_plan",
    "generate_dataset",
    "import_dataset",
    "import_traces",
    "junit",
    "leaderboard",
    "list_agents",
    "list_datasets",
    "markdown",
    "model_change",
    "pin_baseline",
    "prune",
    "query",
    "read_dataset",
    "rescore",
    "resume",
    "rows",
    "run",
    "runs",
    "save_agent",
    "save_breaches",
    "save_label",
    "save_preset",
    "set_status",
    "show",
    "sync",
    "trend",
    "unpin_baseline",
    "verify_models",
    "write_report",
]
