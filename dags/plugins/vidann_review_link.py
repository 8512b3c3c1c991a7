"""Links the review page from Airflow's navigation, if REVIEW_PAGE_URL says where it is."""

import os

from airflow.plugins_manager import AirflowPlugin

_address = os.environ.get("REVIEW_PAGE_URL")


class ReviewLink(AirflowPlugin):
    name = "vidann"
    # With no `url_route` it opens in a tab of its own. The page refuses to be framed.
    external_views = [{"name": "Review tags", "href": _address, "destination": "nav"}] if _address else []
