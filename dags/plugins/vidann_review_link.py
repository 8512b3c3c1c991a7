"""Links the review page from Airflow's navigation, if REVIEW_PAGE_URL says where it is."""

import os

from airflow.plugins_manager import AirflowPlugin

_address = os.environ.get("REVIEW_PAGE_URL")
# With no `url_route` it opens in a tab of its own, as the page refuses to be framed.
# It is in a menu because Airflow 3.3 draws a link at the top level as a button that does nothing.
_link = {"name": "Review tags", "href": _address, "destination": "nav", "category": "browse"}


class ReviewLink(AirflowPlugin):
    name = "vidann"
    external_views = [_link] if _address else []
