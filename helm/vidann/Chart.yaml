apiVersion: v2
name: vidann
description: Suggests tags for video uploads, in the site's own vocabulary.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
keywords: [video, tagging, airflow]
