"""An embeddable engine that runs dbt projects unchanged.

with weirline.Project("analytics", target="dev") as project:
    result = project.build(select="tag:daily")
"""

from weirline._errors import WeirlineError as WeirlineError
from weirline._generated.async_project import AsyncProject as AsyncProject
from weirline._generated.project import Project as Project
from weirline._generated.results import *  # noqa: F403
from weirline._native import VERSION as _VERSION
from weirline._native import Cancel as Cancel
from weirline._native import Rows as Rows
from weirline._store import EntityPage as EntityPage
from weirline._store import MetricStore as MetricStore
from weirline._store import MetricValue as MetricValue

__version__ = _VERSION
