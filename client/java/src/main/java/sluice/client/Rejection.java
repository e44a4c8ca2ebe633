package sluice.client;

import java.io.Serializable;
import sluice.v1.ErrorCode;

/** An example that was not learned. {@code index} is its place in the call's input, from 0. */
public record Rejection(long index, ErrorCode code, String reason) implements Serializable {
  @Override
  public String toString() {
    return "example " + index + " was rejected: " + reason;
  }
}
