"""Runs the official MCP conformance suite through the relay. See scripts/conformance."""
