# Times rpart or C5.0. programs.py describes the arguments, the files and the output.

arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
samples <- as.integer(arguments[2])
sampling_seconds <- as.numeric(arguments[3])
package <- arguments[4]
suppressMessages(library(package, character.only = TRUE))

shape <- scan(file.path(folder, "shape"), quiet = TRUE)
rows <- shape[1]
cells <- file(file.path(folder, "cells"), "rb")
table <- lapply(shape[-(1:2)], function(categories) {
  values <- readBin(cells, "double", rows + shape[2], endian = "little")
  values[is.nan(values)] <- NA
  if (categories == 0) values else factor(as.integer(values), 0:(categories - 1), paste0("v", 1:categories))
})
close(cells)
names(table) <- c(paste0("x", seq_len(length(table) - 1)), "y")
table <- as.data.frame(table)
train <- table[seq_len(rows), ]
test <- table[-seq_len(rows), -ncol(table), drop = FALSE]

if (package == "C50") {
  x <- train[-ncol(train)]
  fit <- function() C5.0(x, train$y)
  leaves <- function(model) model$size
} else {
  control <- eval(str2lang(arguments[5]))
  standard_errors <- as.numeric(arguments[6])
  fit <- function() {
    set.seed(0)
    model <- rpart(y ~ ., train, control = control)
    if (control$xval == 0 || nrow(model$cptable) == 1) return(model)
    path <- model$cptable
    best <- which.min(path[, "xerror"])
    allowed <- path[best, "xerror"] + standard_errors * path[best, "xstd"]
    prune(model, cp = path[which(path[, "xerror"] <= allowed)[1], "CP"])
  }
  leaves <- function(model) sum(model$frame$var == "<leaf>")
}

say <- function(...) {
  cat(..., sep = "\n")
  flush(stdout())
}

say("start")
spent <- 0
for (sample in seq_len(samples)) {
  began <- Sys.time()
  model <- fit()
  seconds <- as.numeric(Sys.time() - began, units = "secs")
  say(seconds)
  spent <- spent + seconds
  if (spent > sampling_seconds) break
}

say("done", leaves(model))
say(if (is.factor(train$y)) as.integer(predict(model, test, type = "class")) - 1 else predict(model, test))
