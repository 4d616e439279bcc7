"""The exporter: from a finished run to a verified, evaluated and self-contained model directory."""
