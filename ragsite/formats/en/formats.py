"""So that the console's lists write dates as the other pages do."""

DATE_FORMAT = "j M Y"
DATETIME_FORMAT = "j M Y, H:i"
