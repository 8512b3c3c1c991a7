"""How large an input may be. Lengths are in characters."""

# An id is a database key, and PostgreSQL indexes at most about 2,700 bytes.
MAX_ID_BYTES = 2_000
# For a title, category or group. Video sites allow titles of 100 to 300.
MAX_NAME = 5_000
# YouTube allows 5,000; the rest is room for a transcript.
MAX_DESCRIPTION = 200_000
# YouTube allows 500 for all of a video's tags together.
MAX_TAG = 500
MAX_TAGS = 2_000
# One row of a manifest, one sidecar or one playlist. yt-dlp writes about 1 MB a video, and more with comments.
MAX_RECORD = 32_000_000
# A JSON array is held in memory whole. JSON Lines and CSV stream, and have no such limit.
MAX_JSON_ARRAY = 256_000_000
