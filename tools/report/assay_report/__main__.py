import sys

from assay_report.cli import main

sys.exit(main())
