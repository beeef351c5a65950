#!/bin/sh
logger -t claude
