/* Casts a ray through each pixel, and shades the nearest sphere that it hits. */
typedef struct {
    float x, y, z, radius;
    float red, green, blue;
} Sphere;

typedef struct {
    float3 origin, direction;
} Ray;

typedef struct {
    float distance;
    int sphere;
} Hit;

float3 centre(const Sphere *sphere)
{
    return (float3)(sphere->x, sphere->y, sphere->z);
}

Ray camera_ray(int x, int y, int width, int height)
{
    Ray ray;
    ray.origin = (float3)(0.0f);
    float u = (x + 0.5f) / width - 0.5f, v = (y + 0.5f) / height - 0.5f;
    ray.direction = normalize((float3)(u, v, 1.0f));
    return ray;
}

bool intersect(const Sphere *sphere, const Ray *ray, float *distance)
{
    float3 to_centre = centre(sphere) - ray->origin;
    float along = dot(to_centre, ray->direction);
    float inside = along * along - dot(to_centre, to_centre) + sphere->radius * sphere->radius;
    if (inside < 0.0f)
        return false;
    *distance = along - sqrt(inside);
    return *distance > 0.0f;
}

Hit nearest(__global const Sphere *spheres, int count, const Ray *ray)
{
    Hit hit = {INFINITY, -1};
    for (int i = 0; i < count; i++) {
        Sphere sphere = spheres[i];
        float distance;
        if (intersect(&sphere, ray, &distance) && distance < hit.distance) {
            hit.distance = distance;
            hit.sphere = i;
        }
    }
    return hit;
}

__kernel void ray_spheres(__global const Sphere *spheres, int count, __global float4 *image,
                          int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    Ray ray = camera_ray(x, y, width, height);
    Hit hit = nearest(spheres, count, &ray);
    float4 colour = (float4)(0.1f, 0.1f, 0.2f, 0.0f);
    if (hit.sphere >= 0) {
        Sphere sphere = spheres[hit.sphere];
        float3 point = ray.origin + hit.distance * ray.direction;
        float3 normal = normalize(point - centre(&sphere));
        float light = 0.2f + 0.8f * fmax(dot(normal, (float3)(0.0f, 0.6f, -0.8f)), 0.0f);
        colour = (float4)(light * (float3)(sphere.red, sphere.green, sphere.blue), 1.0f);
    }
    image[y * width + x] = colour;
}
