"""Watch a policy in use: figures by period, their alarms, and one decision."""
