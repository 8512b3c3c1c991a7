"""What the review page reads: the queue, tags, concepts, the evaluation and exports."""

from fastapi import APIRouter

router = APIRouter(tags=["review"])
