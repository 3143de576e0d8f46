# Version 1 of the machine and its parts: with single issue, and with ideal dual issue.
issue_width: [1, 2]
machines:
  - {clusters: 1, cores: [1, 2, 4]}
  - {clusters: 2, cores: 4}
