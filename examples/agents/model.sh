#!/bin/sh
# Repairs the project in the current folder with a model on a server of your own.
# Usage: model.sh MODEL ENDPOINT. If the server wants a key, put it in MODEL_KEY.
exec mendgate fix --yes --json --model "$1" --endpoint "$2" --repairer-env MODEL_KEY -- python3 -m unittest
