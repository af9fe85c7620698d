// A picture that the service draws.

/** Show a Blob in an img, and free the one that it showed. Without a Blob, hide it. */
export function showPicture(image, blob) {
  URL.revokeObjectURL(image.src);
  image.hidden = !blob;
  if (blob) image.src = URL.createObjectURL(blob);
  else image.removeAttribute("src");
}
