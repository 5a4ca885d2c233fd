"""The analyses that textbook exercises ask for, their figures and tables, and the report.

>>> from eigendigit.study import Study, figures, tables
>>> study = Study("digits")
>>> tables.ranks(study).header[:2]
['Rank', 'Training accuracy']
"""

from eigendigit.study import figures, tables
from eigendigit.study.analyses import Study
from eigendigit.study.report import write_report

__all__ = ["Study", "figures", "tables", "write_report"]
