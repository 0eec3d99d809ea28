"""What the operator reads."""

from fastapi import APIRouter

router = APIRouter(prefix="/api", tags=["operator"])
