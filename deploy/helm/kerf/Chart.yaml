apiVersion: v2
name: kerf
description: An image-segmentation service
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
