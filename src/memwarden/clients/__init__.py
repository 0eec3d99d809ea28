"""Installers and hook dialects, one for each client."""
