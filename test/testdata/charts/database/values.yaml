# name defaults to the release's.
name: ""
image: example.com/database:1
replicas: 1
delay: 0s
note: first
whenDeleted: Retain
whenScaled: Retain
enabled: true
# guest adds a second password, and host a URL with the first.
guest: false
host: ""
