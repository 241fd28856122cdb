"""From any table to one checked `Table` on a clock."""
