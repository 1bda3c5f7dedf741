windows: {}
families: {}
