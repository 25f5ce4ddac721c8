apiVersion: v2
name: aws-load-balancer-controller
version: 3.5.0
