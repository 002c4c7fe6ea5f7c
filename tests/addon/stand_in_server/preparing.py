print('{"stage": "Downloading the text encoder", "share": 1.0}')
