name: "PROJECT_NAME"
profile: "PROJECT_NAME"

clean-targets: [target]
